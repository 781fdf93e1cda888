const KB = 1024
const MB = 1024 * KB

/** Past a limit the answer is a refusal or a marked cut. Sizes are in bytes unless named otherwise. */
export const limits = {
  message: MB,
  image: 20 * MB,
  /** Linux passes no longer argument to a program. */
  command: 120 * KB,
  patch: 10 * MB,
  patchedFile: 50 * MB,
  toolResult: 40 * KB,
  commandLog: 256 * MB,
  projectInstructions: 32 * KB,
  stepsPerTurn: 500,
  shownOutputChars: 32 * KB,
  shownDiffChars: 256 * KB,
  scrollbackChars: 256 * KB,
  itemsPerPage: 100,
  /** Larger files are kept in pieces, and have no diff. */
  snapshotFile: 10 * MB,
  ignoredFile: MB,
  snapshotFiles: 200_000,
  ignoredFiles: 20_000,
  storageMb: 2048,
  listedFiles: 2000,
  listedTests: 50,
  outputPage: 256 * KB,
  stepsPerPage: 200,
  queuedMessages: 50,
  threadsPerPage: 50,
  runningTurns: 32,
  childDepth: 2,
  childrenPerTurn: 32,
  attempts: 5,
  /** Of a thread's and of a project's notes, each. */
  notes: 8 * KB,
  attachment: 20 * MB,
  attachmentsPerMessage: 20,
  searchHits: 50,
} as const

export function formatSize(bytes: number): string {
  if (bytes >= 1024 * MB) return `${(bytes / 1024 / MB).toFixed(1)} GB`
  return bytes >= MB ? `${Math.round(bytes / MB)} MB` : `${Math.round(bytes / KB)} KB`
}
