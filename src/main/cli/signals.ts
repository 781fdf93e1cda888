export const QUIT_SIGNALS: NodeJS.Signals[] = ['SIGINT', 'SIGTERM', 'SIGHUP']

/** Resolves at the first request to quit. Later ones are absorbed, since npm and the launcher each pass one on. */
export function quitSignal(): Promise<void> {
  return new Promise((resolve) => {
    for (const signal of QUIT_SIGNALS) process.on(signal, () => resolve())
  })
}
