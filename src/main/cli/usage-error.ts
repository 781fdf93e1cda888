/** The command line was wrong, which exits with 2. */
export class UsageError extends Error {}
