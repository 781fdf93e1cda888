import { parse } from 'smol-toml'
import { expect, test } from 'vitest'
import { editToml } from './toml-edit.ts'

const TEXT = `# Top
model = "m"
# Mine
limit = 5

# About a
[servers.a]
x = 1
# ---

[servers.a.env]
y = 1

# About b
# ---
[servers.b]
x = 2

# About c

[c]
note = """
# Not a comment
"""
# End
`
const commentsIn = (text) => text.match(/^#.*/gm)

test.each([
  ['a key', (values) => delete values.limit],
  ['the first key', (values) => delete values.model],
  ['a table', (values) => delete values.servers.a],
  ['an inner table', (values) => delete values.servers.a.env],
  ['a later table', (values) => delete values.servers.b],
  ['several tables', (values) => delete values.servers],
  ['a name', (values) => (values.servers = { renamed: values.servers.a, b: values.servers.b })],
])('every comment outlives the removal of %s', (_what, edit) => {
  const values = parse(TEXT)
  edit(values)
  const edited = editToml(TEXT, values)
  expect(parse(edited)).toEqual(values)
  expect(commentsIn(edited)).toEqual(commentsIn(TEXT))
  if (values.servers?.b) expect(edited).toContain('\n\n# About b\n# ---\n[servers.b]')
})

test('a line that is taken out of a long string stays out', () => {
  const values = { ...parse(TEXT), c: { note: 'One\nTwo\n' } }
  expect(parse(editToml(TEXT, values))).toEqual(values)
})

test('values of every kind that Warrant does not know are left as they were written', () => {
  const text = 'day = 2026-01-02\nat = 2026-01-02T03:04:05+02:00\nratio = 1.0\nmask = 0xff\n\n[[list]]\na = 1\n'
  expect(editToml(text, { ...parse(text), mask: undefined })).toBe(text.replace('mask = 0xff\n', ''))
})

test('a new table joins its group as a section, and a renamed one stays under its comment', () => {
  const values = parse(TEXT)
  values.servers = { 'a 2': values.servers.a, b: values.servers.b, d: { x: 3 } }
  values.providers = { p: { x: 4 } }
  expect(editToml(TEXT, values)).toBe(
    `${TEXT.replaceAll('[servers.a', '[servers."a 2"').replace('# About c', '[servers.d]\nx = 3\n\n$&')}\n[providers.p]\nx = 4\n`,
  )
  expect(editToml('servers = { a = {} }\n', { servers: { a: {}, b: { x: 1 } } })).toMatch(/^servers = .*b = { x = 1 }/)
})

test('a header is renamed however it is spelt, and a line of a long string is no header', () => {
  const rest = '] # Mine\nx = """\n[servers."é😀"]\n"""\n'
  const text = `  [servers . 'é😀'${rest}`
  expect(editToml(text, { servers: { plain: parse(text).servers['é😀'] } })).toBe(`  [servers.plain${rest}`)
})
