// The environment variables that hold a number. They are read once, at import.

/**
 * `/pure` also runs where there is no `process`, and in a Deno that may not read the environment.
 * @param {string} name
 */
function readVariable(name) {
  try {
    return process.env[name];
  } catch {
    return undefined;
  }
}

/**
 * @param {string} name
 * @param {number} fallback
 */
function numberVariable(name, fallback) {
  const raw = readVariable(name);
  const typed = raw?.trim() ? Number(raw) : Number.NaN;
  const valid = typed >= 0;
  return { name, fallback, raw, valid, value: valid ? typed : fallback };
}

export const maxLogBytes = numberVariable("CODEX_PAIR_MAX_LOG_BYTES", 2_000_000);
export const quotaPauseTtl = numberVariable("CODEX_PAIR_QUOTA_PAUSE_TTL_MS", 21_600_000);
export const failuresPauseTtl = numberVariable("CODEX_PAIR_FAILURES_PAUSE_TTL_MS", 86_400_000);
