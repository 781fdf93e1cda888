import { expect, test } from 'vitest'
import { scratch } from '../../../../test/scratch.ts'
import { editorCommand } from './editor.ts'

function machine() {
  const place = scratch()
  const { at, sh, project, home } = place
  for (const name of ['code', 'subl', 'idea', 'vim', 'hx', 'xdg-open', 'my editor'])
    place.write(`~/bin/${name}`, '', 0o755)
  for (const name of ['code', 'nano']) place.write(`bin/${name}`, '', 0o755)
  sh('ln -s "$PWD/bin/nano" ~/bin/nano; ln -s ~/bin/vim bin/hop; ln -s "$PWD/bin/hop" ~/bin/nvim')
  return async (configured, variables = {}) => {
    const environment = { HOME: home, PATH: `bin:${at('bin')}:${at('~/bin')}`, ...variables }
    const { argv, inTerminal } = await editorCommand('/a b.ts', 7, { configured, environment, untrusted: [project] })
    return [argv.join('|').replace(at('~/bin'), ''), inTerminal]
  }
}

test('the setting comes first, then VISUAL, a windowed editor, EDITOR and a terminal editor', async () => {
  const open = machine()
  const all = { VISUAL: 'subl -n', DISPLAY: ':0', EDITOR: 'hx' }
  expect(await open('idea', all)).toEqual(['/idea|--line|7|/a b.ts', false])
  expect(await open(undefined, all)).toEqual(['/subl|-n|/a b.ts:7', false])
  expect(await open(undefined, { ...all, VISUAL: 'xdg-open' })).toEqual(['/code|--goto|/a b.ts:7', false])
  expect(await open(`~/bin/'my editor' -x`)).toEqual(['/my editor|-x|/a b.ts', true])
  if (process.platform !== 'linux') return
  expect(await open(undefined, { EDITOR: 'hx' })).toEqual(['/hx|/a b.ts:7', true])
  expect(await open(undefined)).toEqual(['/vim|+7|/a b.ts', true])
})

test.for([
  ['nano', 'agent can write'],
  ['nvim', 'agent can write'],
  ['bin/code', 'not found'],
  ['xdg-open', 'could run the file'],
  ['vim; ls', 'not a single command'],
])('the editor %s is refused', async ([configured, reason]) => {
  await expect(machine()(configured)).rejects.toThrow(reason)
})

test('with no editor, the refusal says what to set', async () => {
  await expect(machine()(undefined, { PATH: '' })).rejects.toThrow('Set `editor` in config.toml')
})
