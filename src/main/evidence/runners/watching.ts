/** Whole lines, so that a test's name or message that quotes one does not count. */
const WAITS = [
  // The injected hooks say so themselves, since some runners watch in silence. A task runner may add a prefix.
  /^(\S+ ){0,2}Warrant: \S+ is in watch mode, and does not end by itself\.$/,
  /^ *(PASS +Waiting|FAIL +Tests failed\. Watching) for file changes\.\.\.$/,
  /^Watch Usage(: Press w to show more\.)?$/,
  /^\S+ \[mocha\] waiting for changes\.\.\.$/,
  /^\[?[\d:]+(\s[AP]M)?\]? (- )?Found \d+ errors?\. Watching for file changes\.$/,
  /^(Completed|Failed) running '.*'(\. Waiting for file changes before restarting\.\.\.)?$/,
  /^\[nodemon\] .* waiting for (file )?changes before (re)?start/,
  /^\[Finished running\. Exit status: \d+\]$/,
  /^Waiting for changes to input files/,
  /^#+ waiting for changes #+$/,
]

export const showsWatching = (line: string): boolean => WAITS.some((pattern) => pattern.test(line))
