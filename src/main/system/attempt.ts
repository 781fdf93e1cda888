/** Undefined if it throws. For looking at what may have gone, or be out of reach. */
export function attempt<Value>(look: () => Value): Value | undefined {
  try {
    return look()
  } catch {
    return undefined
  }
}
