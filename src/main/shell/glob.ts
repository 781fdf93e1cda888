/** Whether bash would match one file name with one pattern. It never backtracks past a `*`, so cost stays low. */
export function matchesName(pattern: string, name: string): boolean {
  if (pattern === name) return true
  if (name.startsWith('.') && !pattern.startsWith('.')) return false
  const tokens = pattern.match(/\[[!^]?[^\]]{1,64}\]|./gs) ?? []
  let star = -1
  let resume = 0
  let next = 0
  for (let index = 0; index < name.length;) {
    if (tokens[next] === '*') {
      star = next++
      resume = index
    } else if (matchesCharacter(tokens[next] ?? '', name.charAt(index))) {
      next++
      index++
    } else if (star >= 0) {
      next = star + 1
      index = ++resume
    } else return false
  }
  return tokens.slice(next).every((token) => token === '*')
}

function matchesCharacter(token: string, character: string): boolean {
  if (token.length <= 1) return token === '?' || token === character
  const negated = /^\[[!^]/.test(token)
  const ranges = [...token.slice(negated ? 2 : 1, -1).matchAll(/(.)(?:-(.))?/gs)]
  return negated !== ranges.some(([, from = '', to = from]) => from <= character && character <= to)
}
