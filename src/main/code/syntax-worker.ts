import { createRequire } from 'node:module'
import { setFlagsFromString } from 'node:v8'
import { parentPort } from 'node:worker_threads'
import type * as TreeSitter from '@vscode/tree-sitter-wasm'
import { type Fault, faultsIn } from './faults.ts'
import type { Language } from './languages.ts'
import { type CodeSymbol, symbolsIn } from './symbols.ts'

export interface Job {
  language: Language
  source: string
  want: keyof Findings
}

export interface Findings {
  symbols: CodeSymbol[]
  faults: Fault[]
}

// As for the shell's parser: optimising a grammar's lexer costs far more than it saves.
setFlagsFromString('--no-wasm-dynamic-tiering')
setFlagsFromString('--no-wasm-tier-up')
// The bundler declares a `require` of its own at the top level.
const load = createRequire(import.meta.url)
const treeSitter: typeof TreeSitter = load('@vscode/tree-sitter-wasm')
await treeSitter.Parser.init()
const parser = new treeSitter.Parser()
const grammars = new Map<string, TreeSitter.Language>()

async function examine({ language: { grammar, symbols }, source, want }: Job): Promise<Findings> {
  const loaded =
    grammars.get(grammar) ??
    (await treeSitter.Language.load(load.resolve(`@vscode/tree-sitter-wasm/wasm/tree-sitter-${grammar}.wasm`)))
  grammars.set(grammar, loaded)
  const tree = parser.setLanguage(loaded).parse(source)
  if (!tree) throw new Error('the parser gave no tree')
  try {
    return {
      symbols: want === 'symbols' ? symbolsIn(tree.rootNode, source, symbols) : [],
      faults: want === 'faults' ? faultsIn(tree.rootNode, source) : [],
    }
  } finally {
    tree.delete()
  }
}

// A failure ends the worker, which is how its owner hears of it.
parentPort?.on('message', (job: Job) => void examine(job).then((findings) => parentPort?.postMessage(findings)))
