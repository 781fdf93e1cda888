/** Stops waiting once the signal aborts. The work itself goes on. */
export async function untilAborted<Value>(work: Promise<Value>, signal: AbortSignal): Promise<Value> {
  const { promise: aborted, reject } = Promise.withResolvers<never>()
  const abort = (): void => reject(signal.reason)
  if (signal.aborted) abort()
  signal.addEventListener('abort', abort)
  return Promise.race([aborted, work]).finally(() => signal.removeEventListener('abort', abort))
}

/** Waits until the work is over, however it ends, or the time is up, or the signal aborts. Never throws. */
export async function within(ms: number, work: Promise<unknown>, signal?: AbortSignal): Promise<void> {
  const { promise: late, resolve } = Promise.withResolvers<void>()
  const timer = setTimeout(resolve, Math.max(0, ms))
  const first = Promise.race([work, late])
  await (signal ? untilAborted(first, signal) : first).catch(() => {})
  clearTimeout(timer)
}
