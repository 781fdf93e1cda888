import { expect, test } from 'vitest'
import { commandIds } from '../../shared/commands.ts'
import { applicationMenu, contextMenu } from './menus.ts'

test.each([
  [false, 'Ctrl+N'],
  [true, 'Command+N'],
])('the native menu runs every command (macOS: %s)', (mac, newThread) => {
  const ran = []
  const actions = { run: (id) => ran.push(id), showLog: () => ran.push('log/show') }
  const items = applicationMenu(mac, actions).flatMap(({ submenu = [] }) => submenu)
  for (const { click } of items) click?.()
  expect(new Set(ran)).toEqual(new Set(commandIds))
  expect(items.find(({ id }) => id === 'thread/new').accelerator).toBe(newThread)
})

test('a right click offers what fits the place, and opens only web links', () => {
  const done = []
  const actions = { openLink: (url) => done.push(`open ${url}`), copy: (text) => done.push(`copy ${text}`) }
  const at = (target) =>
    contextMenu(
      { isEditable: false, selectionText: '', linkURL: '', editFlags: { canPaste: true }, ...target },
      actions,
    )

  expect(at({})).toEqual([])
  expect(at({ linkURL: 'file:///notes.txt' })).toEqual([])
  expect(at({ selectionText: 'total' })).toEqual([{ role: 'copy' }])
  expect(at({ isEditable: true }).filter(({ enabled }) => enabled)).toEqual([{ role: 'paste', enabled: true }])
  for (const { click } of at({ linkURL: 'https://shop.example/' })) click()
  expect(done).toEqual(['open https://shop.example/', 'copy https://shop.example/'])
})
