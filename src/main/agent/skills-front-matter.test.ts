import { expect, test } from 'vitest'
import { parseSkill } from './skills-front-matter.ts'

test.each([
  ['Tidies. Use for: imports', 'Tidies. Use for: imports'],
  ['Tidies.\n  Use for: imports\n  - and: more', 'Tidies. Use for: imports - and: more'],
  ['[beta] Tidies', '[beta] Tidies'],
  ['`tidy` sorts', '`tidy` sorts'],
  ['*Sorts* imports', '*Sorts* imports'],
  ['"Tidy" or "sort"', '"Tidy" or "sort"'],
  ['Closes #12', 'Closes #12'],
  ['"Says \\"a: b\\"" # why', 'Says "a: b"'],
  ['>-\n  Use for:\n  imports', 'Use for: imports'],
])('the description %j is read, whatever other keys hold', (written, description) => {
  for (const other of ['license: MIT', 'argument-hint: [file] [line]']) {
    const text = `---\nname: tidy # short\ndescription: ${written}\n${other}\n---\n`
    expect(parseSkill('SKILL.md', text, 'folder')).toEqual({ name: 'tidy', description })
  }
})
