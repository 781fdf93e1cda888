import fs from 'node:fs'
import { expect, test } from 'vitest'
import { readKnowledge } from '../src/main/agent/project-instructions.ts'
import { readConfig } from '../src/main/config/config-file.ts'
import { WarrantHome } from '../src/main/config/warrant-home.ts'
import { realPathOf } from '../src/main/system/real-path.ts'
import { openProject } from './app.ts'
import { scratch } from './scratch.ts'

const has = (text) => expect.stringContaining(text)
const skill = (name, description = `Does ${name}.`) =>
  `---\nname: ${name}\ndescription: ${description}\n---\nStep one.\n`

function knowledgeOf(files, cwd = '.') {
  const warrantHome = new WarrantHome(files.env)
  const place = { root: files.project, cwd: files.at(cwd), warrantHome, admit: realPathOf }
  return readKnowledge({ ...place, config: readConfig(warrantHome) })
}

test("instructions come from the user's own file, then from one file of each folder down to the working one", async () => {
  const files = scratch()
  const said = async () => (await knowledgeOf(files, 'a/b/c')).text.replace(/From .*\n/g, '').split('\n\n')
  files.write('~/.warrant/config.toml', 'project_doc_fallback_filenames = ["TEAM.md"]')
  const project = {
    'AGENTS.override.md': 'override',
    'AGENTS.md': 'overridden',
    'a/AGENTS.override.md': ' \n',
    'a/AGENTS.md': 'a',
    'a/CLAUDE.md': 'unused',
    'a/b/TEAM.md': 'team',
    'a/b/CLAUDE.md': 'unused',
    'a/b/c/AGENTS.md': '',
    'a/b/c/CLAUDE.md': 'claude',
    '../AGENTS.md': 'above the root',
  }
  for (const [name, text] of Object.entries(project)) files.write(name, text)
  expect(await said()).toEqual(['override', 'a', 'team', 'claude'])
  for (const name of ['.claude/CLAUDE.md', '.codex/AGENTS.md', '.warrant/AGENTS.md', '.warrant/AGENTS.override.md']) {
    files.write(`~/${name}`, name)
    expect(await said()).toEqual([name, 'override', 'a', 'team', 'claude'])
  }

  files.sh('rm ~/.warrant/AGENTS*')
  files.env.CODEX_HOME = files.at('~/elsewhere')
  files.write('~/elsewhere/AGENTS.md', 'own')
  files.write('AGENTS.override.md', '😀😀😀')
  files.write('~/.warrant/config.toml', 'project_doc_max_bytes = 13')
  expect((await said()).slice(0, 2)).toEqual(['own', '😀😀\n[... cut]'])
  expect((await knowledgeOf(files)).problems).toEqual([has('may hold 13 bytes')])
  files.write('~/.warrant/config.toml', 'project_doc_max_bytes = 0')
  expect(await said()).toEqual(['own'])
})

test('config.toml, AGENTS.md and SKILL.md mean the same however an editor saved them', async () => {
  const files = scratch()
  const clean = {
    '~/.warrant/config.toml': '# Café\nproject_doc_fallback_filenames = [\n  "Équipe.md",\n]\n',
    'AGENTS.md': '# Rules\n\nSay café.\n',
    'a/Équipe.md': 'Team rule.\n',
    '.agents/skills/a/SKILL.md': skill('2048', '>\n  Plays at\n  the café.'),
  }
  const saved = (form) => {
    for (const [name, text] of Object.entries(clean)) files.write(name, form(text))
    return knowledgeOf(files, 'a')
  }
  const { text } = await saved((same) => same)
  expect(text).toMatch(/Say café\.[^]*Team rule\.[^]*\n- 2048: Plays at the café\.$/)
  for (const form of [
    (plain) => `\ufeff${plain}`,
    (plain) => plain.replace('name: ', 'name:\u00a0'),
    (plain) => plain.replaceAll('\n', '\r\n'),
    (plain) => plain.replaceAll('\n', '\r'),
    (plain) => `\n\n${plain.trimEnd()}`,
    (plain) => Buffer.from(`\ufeff${plain.replaceAll('\n', '\r\n')}`, 'utf16le'),
    (plain) => Buffer.from(`\ufeff${plain}`, 'utf16le').swap16(),
  ])
    expect(await saved(form)).toMatchObject({ text, problems: [] })

  files.write('AGENTS.md', Buffer.from(clean['AGENTS.md'], 'latin1'))
  files.write('a/Équipe.md', Buffer.from('Team rule.', 'utf16le'))
  expect((await knowledgeOf(files, 'a')).problems).toEqual([
    has('AGENTS.md, line 3: a character cannot be read'),
    has('Équipe.md was not read: line 1 is not text'),
  ])
  files.write('~/.warrant/config.toml', '\ufeff# Mine\r\nproject_doc_max_bytes = "many"\r\n')
  expect(() => knowledgeOf(files)).toThrow('config.toml, line 2: project_doc_max_bytes')
})

test('a malformed skill is named with its line, and many skills share the room', async () => {
  const files = scratch()
  const malformed = [
    ['# Title\n', 'line 1: a skill starts with ---'],
    ['---\nname: a\n', 'line 1: no line with --- closes'],
    ['---\nname: a\n---\n', 'line 1: a description must'],
    [`\n${skill('a', '')}`, 'line 4: a description must'],
    [skill('a'.repeat(65)), 'line 2: name may have'],
  ]
  malformed.forEach(([text], n) => files.write(`.agents/skills/bad${n}/SKILL.md`, text))
  for (let n = 0; n < 60; n++) files.write(`.agents/skills/s${n}/SKILL.md`, skill(`s${n}`, 'é'.repeat(500)))
  const { text, problems } = await knowledgeOf(files)
  expect(problems).toEqual(malformed.map(([, why], n) => has(`bad${n}/SKILL.md, ${why}`)))
  expect(text.match(/^- s\d+: é+…$/gm)).toHaveLength(60)
  expect(Buffer.byteLength(text)).toBeLessThan(8500)
})

test("skills are listed by description and loaded on use, and no link leads out of a skill's folder", async () => {
  const { files, thread, call, turn } = await openProject()
  expect((await turn([])).requests[0].tools).not.toContain('use_skill')
  files.write('.agents/skills/release/SKILL.md', skill('release', 'The near one.'))
  files.write('~/.agents/skills/release/SKILL.md', skill('release', 'The far one.'))
  files.write('.claude/skills/unnamed/SKILL.md', '---\ndescription: Named by its folder.\n---\n')
  files.write('~/dotfiles/pdf/SKILL.md', skill('pdf'))
  files.write('~/dotfiles/pdf/notes/forms.md', 'About forms.')
  files.write('~/private/SKILL.md', skill('private'))
  files.sh('mkdir ~/.warrant/skills && ln -s ~/dotfiles/pdf ~/.warrant/skills/pdf')
  files.sh('ln -s ~/private/SKILL.md ~/dotfiles/pdf/link && ln -s ~/private .agents/skills/planted')

  const { skills, problems } = await call('skill/list', { threadId: thread.id })
  expect(skills.map(({ name }) => name)).toEqual(['release', 'unnamed', 'pdf'])
  expect(problems).toEqual([expect.stringMatching(/planted.*outside the granted/)])

  const wanted = [undefined, 'notes/forms.md', 'link', '../../private/SKILL.md'].map((file) => ({ name: 'pdf', file }))
  const { requests, outputs } = await turn([
    (reply) => [...wanted, { name: 'private' }].forEach((args) => reply.call('use_skill', args)),
  ])
  expect(requests[0].text).toContain('- release: The near one.')
  expect(requests[0].text).not.toMatch(/far one|Step one|Does private/)
  expect(outputs).toEqual([
    expect.stringMatching(/: notes\/forms.md\n[^]*Step one\./),
    has('About forms.'),
    has("leads out of the skill's folder"),
    has("leads out of the skill's folder"),
    has('no skill named private'),
  ])
  expect(thread.items('exploration')).toContainEqual(expect.objectContaining({ action: 'skill', subject: 'pdf' }))
})

test("the user's own instructions are saved through a link, and never over a change made elsewhere", async () => {
  const { files, call, turn } = await openProject()
  const file = files.at('~/.warrant/AGENTS.md')
  files.write('~/.codex/AGENTS.md', 'For Codex.')
  expect(await call('instructions/read')).toEqual({ file, text: '', fallback: files.at('~/.codex/AGENTS.md') })
  files.sh('ln -s ~/mine.md ~/.warrant/AGENTS.md')
  await call('instructions/write', { text: 'Be brief.', was: '' })
  expect(fs.lstatSync(file).isSymbolicLink()).toBe(true)
  expect(await call('instructions/read')).toEqual({ file, text: 'Be brief.' })
  await expect(call('instructions/write', { text: 'Other.', was: '' })).rejects.toThrow('changed since it was opened')
  expect(files.read('~/mine.md')).toBe('Be brief.')
  expect((await turn([])).requests[0].text).toContain('Be brief.')
})

test('files are found by a few of their letters, as they are now, and only while the folder is granted', async () => {
  const { files, thread, call, app } = await openProject()
  const find = (query) => call('file/find', { threadId: thread.id, query })
  files.write('.gitignore', 'built\n')
  for (const name of ['src/user-profile.ts', 'src/deep/unused/super/proof.ts', 'built/user-profile.js'])
    files.write(name, '')
  expect(await find('userprof')).toEqual(['src/user-profile.ts', 'src/deep/unused/super/proof.ts'])
  files.sh('mv src/user-profile.ts src/account.ts')
  expect(await find('')).toEqual(['README.md', '.gitignore', 'src/account.ts', 'src/deep/unused/super/proof.ts'])
  for (let n = 0; n < 1100; n++) files.write(`r/e/s/u/m/e/${n}`, '')
  files.write('docs/people/Résumé.md', '')
  expect((await find('resume'))[0]).toBe('docs/people/Résumé.md')
  await call('grant/revoke', { grantId: app.state.permissions.grants[0].id })
  await expect(find('a')).rejects.toThrow('outside the granted')
})
