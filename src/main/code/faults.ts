import type { Node } from '@vscode/tree-sitter-wasm'

export interface Fault {
  /** Lines, counted from 1. */
  first: number
  last: number
  /** The token that the parser had to make up, if that was enough for it to go on. */
  missing: string | null
  /** The start of what it had to skip. */
  skipped: string
}

/** The innermost places where the parser had to recover, in the order of the source. */
export function faultsIn(root: Node, source: string): Fault[] {
  const faults: Fault[] = []
  const ahead = root.hasError ? [root] : []
  for (let node = ahead.pop(); node; node = ahead.pop()) {
    const inner = node.children.filter((child) => child?.hasError)
    for (const child of inner.toReversed()) if (child) ahead.push(child)
    if (inner.length > 0) continue
    faults.push({
      first: node.startPosition.row + 1,
      last: node.endPosition.row + 1,
      missing: node.isMissing ? node.type : null,
      skipped: source.slice(node.startIndex, Math.min(node.endIndex, node.startIndex + 40)),
    })
  }
  return faults
}
