@node "%~dp0..\vendor\cli.mjs" %*
