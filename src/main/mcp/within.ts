/** Waits until the work is over, however it ends, or the time is up, or the signal aborts. Never throws. */
export async function within(ms: number, work: Promise<unknown>, signal?: AbortSignal): Promise<void> {
  if (signal?.aborted) return
  const { promise, resolve } = Promise.withResolvers<unknown>()
  const timer = setTimeout(resolve, Math.max(0, ms))
  signal?.addEventListener('abort', resolve)
  work.then(resolve, resolve)
  await promise
  clearTimeout(timer)
  signal?.removeEventListener('abort', resolve)
}
