export function ThreadDialogs() {
  return null
}
