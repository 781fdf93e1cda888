import { posix } from 'node:path'

const width = 72
const longestBody = 1500
/** More than any body needs. It also bounds the patterns' work. */
const charsRead = 8000

/** A commit message to start from. The body is the opening of the agent's answer, without its Markdown. */
export function draftMessage(title: string, answer: string, files: string[]): string {
  const blocks = blocksOf(answer.slice(0, charsRead))
  const named = plain(title.trim().slice(0, 1000).split('\n', 1)[0] ?? '')
  const subject = shorten((named || fromFiles(files)).replace(/[.:\s]+$/, '') || fromFiles(files))
  let room = longestBody
  const body = blocks.filter((block) => (room -= block.length) >= 0 && block.replace(/\.$/, '') !== subject)
  const joined = body.map(
    (block, index) => (block.startsWith('- ') && body[index - 1]?.startsWith('- ') ? '' : '\n') + wrap(block),
  )
  return [subject, ...joined].join('\n')
}

function fromFiles(files: string[]): string {
  const names = files.slice(0, 2).map((file) => posix.basename(file).replaceAll(/\s+/g, ' '))
  return `Update ${files.length > 2 ? `${files.length} files` : names.join(' and ') || 'files'}`
}

/** Paragraphs and list items. Code, tables, headings and questions to the user say nothing in a log. */
function blocksOf(markdown: string): string[] {
  return markdown
    .replaceAll(/\r\n?/g, '\n')
    .replaceAll(/^[ \t]*(```+|~~~+)[^]*?(^[ \t]*\1|(?![^]))/gm, '\n')
    .replaceAll(/^[ \t]*(#{1,6} .*|\|.*|[-*_=]{3,}[ \t]*)$/gm, '')
    .replaceAll(/^[ \t]*> ?/gm, '')
    .replaceAll(/^[ \t]*([-*+]|\d+[.)]) +(\[[ x]\] )?/gm, '\n- ')
    .split(/\n\s*\n/)
    .map(plain)
    .filter((block) => block !== '' && !block.endsWith('?') && !/^done[.!]?$/i.test(block))
}

function plain(markdown: string): string {
  const inline =
    /`+([^`]+)`+|!?\[([^[\]]*)\]\([^()]*\)|(?<![\w*])(\*{1,3}|_)(?=[^\s*_])([^*\n]+?)(?<=[^\s_])\3(?![\w*])/g
  return markdown
    .replaceAll(
      inline,
      (_, code?: string, label?: string, _mark?: string, stressed?: string) => code ?? plain(label ?? stressed ?? ''),
    )
    .replaceAll(/[\s\p{Cc}]+/gu, ' ')
    .trim()
}

function shorten(text: string): string {
  const subject = text.replace(/^[a-z](?=[a-z]*(?: |$))/, (first) => first.toUpperCase())
  if (subject.length <= width) return subject
  const start = subject.slice(0, width - 1).replace(/[\uD800-\uDBFF]$/, '')
  const space = start.lastIndexOf(' ')
  return `${space > width / 2 ? start.slice(0, space) : start}…`
}

function wrap(block: string): string {
  const indent = block.startsWith('- ') ? '  ' : ''
  const lines: string[] = []
  for (const word of block.split(' ')) {
    const last = lines.pop()
    if (last === undefined) lines.push(word)
    else if (last.length + word.length < width || last === '-') lines.push(`${last} ${word}`)
    else lines.push(last, indent + word)
  }
  return lines.join('\n')
}
