import { readGit } from './git.ts'
import { programName, textsOf, wordSet, type Word } from './words.ts'
import { isWrapper, shells } from './wrappers.ts'

const interpreters = wordSet(`
  bun deno elixir groovy ipython java julia lua luajit node nodejs osascript perl php powershell pwsh py pypy python
  rscript ruby tclsh ts-node tsx`)
/** These destroy files, or run whatever code their arguments hold. */
const neverProposed = wordSet(`
  awk dd expect find gawk gdb mawk mkfs mv nsenter parallel pkexec rm runuser screen sed shred ssh tmux truncate
  unlink unshare`)
const withSubcommands = wordSet(`
  apt apt-get brew bun bundle cargo composer conda deno docker dotnet gem gh git go gradle gradlew helm just kubectl
  make mix mvn npm pip pipenv pnpm podman poetry rustup swift terraform uv yarn`)
/** Subcommands that say little without the word after them. */
const groups = wordSet('compose container image issue mod pip pr release remote repo run run-script stash task tool')
/** What these do hardly depends on their arguments. */
const wholePrograms = wordSet(`
  echo eslint grep head jest ls mypy oxlint prettier pwd pytest ruff tail true tsc uniq vitest wc which`)

/** The words of a rule that covers this command and its like, or null if any such rule would cover too much. */
export function prefixFor(words: Word[]): string[] | null {
  const texts = textsOf(words)
  const program = programName(texts[0])
  const name = program.replace(/(\.exe|[\d.]+)$/, '')
  if (isWrapper(words) || neverProposed.has(name) || (name === 'git' && readGit(words).loss)) return null
  if (name === 'git' && texts[1] === 'config') return null
  const isName = (index: number) => /^[a-z][\w:-]*$/i.test(texts[index] ?? '')
  if (shells.has(name) || interpreters.has(name)) {
    if (name.startsWith('py') && texts[1] === '-m') return modulePrefix(texts)
    if (/^(?!-).*\.\w+$/.test(texts[1] ?? '')) return texts.slice(0, 2)
    if (!withSubcommands.has(name) || !isName(1) || /^(eval|exec|repl)$/.test(texts[1] ?? '')) return null
  }
  if (!withSubcommands.has(name)) return wholePrograms.has(name) ? texts.slice(0, 1) : texts
  // A bare `git` or `npm run` would cover every subcommand or script.
  const length = groups.has(texts[1] ?? '') ? 3 : 2
  if (texts.length < length) return null
  if (isName(1) && isName(length - 1)) return texts.slice(0, length)
  return texts.slice(length - 1).every((text) => text.startsWith('-')) ? null : texts
}

function modulePrefix(texts: string[]): string[] | null {
  const module = texts.slice(2)
  if (wholePrograms.has(module[0] ?? '') || module[0] === 'unittest' || module[0] === 'venv') return texts.slice(0, 3)
  return module[0] === 'pip' && /^[a-z]+$/.test(module[1] ?? '') ? texts.slice(0, 4) : null
}
