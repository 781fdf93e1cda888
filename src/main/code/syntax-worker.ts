import { parentPort } from 'node:worker_threads'
import type { Node, Parser } from '@vscode/tree-sitter-wasm'
import { loadParser } from '../shell/parser.ts'
import type { Language } from './languages.ts'
import { type CodeSymbol, symbolsIn } from './symbols.ts'

export interface Job {
  language: Language
  source: string
  want: keyof Examined
}

export interface Fault {
  /** Lines, counted from 1. */
  first: number
  last: number
  /** The token that the parser had to make up, if that was enough for it to go on. */
  missing: string | null
  /** The start of what it had to skip. */
  skipped: string
}

export type Examined = { symbols: CodeSymbol[]; faults: Fault[] }

const parsers = new Map<string, Parser>()

/** The innermost places where the parser had to recover, in the order of the source. */
function faultsIn(root: Node, source: string): Fault[] {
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

async function examine({ language: [grammar, symbols], source, want }: Job): Promise<Examined> {
  const parser = parsers.get(grammar) ?? (await loadParser(grammar))
  parsers.set(grammar, parser)
  const tree = parser.parse(source)
  if (!tree) throw new Error('the parser gave no tree')
  try {
    if (want === 'faults') return { symbols: [], faults: faultsIn(tree.rootNode, source) }
    return { symbols: symbolsIn(tree.rootNode, source, symbols.split(/\s+/)), faults: [] }
  } finally {
    tree.delete()
  }
}

// A failure ends the worker, which is how its owner hears of it.
parentPort?.on('message', (job: Job) => void examine(job).then((examined) => parentPort?.postMessage(examined)))
