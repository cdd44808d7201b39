// The type of a subcommand.

/**
 * @typedef {object} Option
 * @property {string} help
 * @property {string} [value] What the help calls its value. Without one it is a switch.
 * @property {string} [short]
 */

/**
 * @typedef {object} Command
 * @property {string} summary
 * @property {string[]} usage Its forms, without the program's name.
 * @property {string} details
 * @property {Record<string, Option>} [options] Besides those that all have.
 * @property {number} [maxOperands]
 * @property {string[]} examples
 * @property {(options: Record<string, any>, operands: string[]) => void | Promise<void>} run
 */

/** The command line is wrong, and nothing was done. */
export class UsageError extends Error {}
