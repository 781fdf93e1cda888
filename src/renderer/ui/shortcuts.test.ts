import { expect, test } from 'vitest'
import { chordOf, commandIds, commands } from '../../shared/commands.ts'
import { capsOf, commandsFor } from './shortcuts.ts'

const linux = { mac: false, desktop: false }
const mac = { mac: true, desktop: true }

const press = (held, key, code = `Key${key.toUpperCase()}`) => ({
  key,
  code,
  ctrlKey: held.includes('Ctrl'),
  altKey: held.includes('Alt'),
  shiftKey: held.includes('Shift'),
  metaKey: held.includes('Meta'),
})

test.each([
  ['US', press('Ctrl', 'k'), ['palette']],
  ['Caps Lock', press('Ctrl', 'K'), ['palette']],
  ['Dvorak, where K is at V', press('Ctrl', 'k', 'KeyV'), ['palette']],
  ['Dvorak, where T is at K', press('Ctrl', 't', 'KeyK'), []],
  ['Russian', press('Ctrl', 'л', 'KeyK'), ['palette']],
  ['Russian, where the comma’s key is a letter', press('Ctrl', 'б', 'Comma'), ['settings']],
  ['German, where the slash takes Shift', press('Ctrl Shift', '/', 'Digit7'), ['shortcuts']],
  ['German, where the minus is at the slash', press('Ctrl', '-', 'Slash'), []],
  ['French, where the full stop takes Shift', press('Ctrl Shift', '.', 'Comma'), ['turn/stop']],
  ['a dead key', press('Ctrl Shift', 'Dead', 'Backquote'), ['terminal/new']],
  ['Polish AltGr', press('Ctrl Alt', 'ó', 'KeyO'), []],
])('a shortcut follows the layout: %s', (_layout, keys, meant) => {
  expect(commandsFor(keys, linux, false)).toEqual(meant)
})

test('the terminal keeps every Ctrl letter, Alt and F2, and there are ways out', () => {
  const letters = 'abcdefghijklmnopqrstuvwxyz/'.split('').map((letter) => press('Ctrl', letter))
  for (const keyboard of [linux, mac, { mac: false, desktop: true }]) {
    for (const keys of [...letters, press('Alt', 'ArrowUp'), press('', 'F2'), press('', 'Escape'), press('', 'Tab')])
      expect(commandsFor(keys, keyboard, true)).toEqual([])
    expect(commandsFor(press('', 'F6'), keyboard, true)).toEqual(['focus/next'])
  }
  expect(commandsFor(press('Ctrl Shift', 'K'), linux, true)).toEqual(['palette'])
  expect(commandsFor(press('Ctrl Shift', 'F'), linux, true)[0]).toBe('terminal/find')
  expect(commandsFor(press('Meta', 'f'), mac, true)[0]).toBe('terminal/find')
  expect(commandsFor(press('Meta', 'f'), mac, false)).toEqual(['thread/find'])
})

test('no two commands share keys, and none takes what a browser or desktop never gives up', () => {
  const reserved = ['N', 'T', 'W', 'Q', 'Tab']
  for (const onMac of [false, true]) {
    const chords = (field) =>
      commandIds.flatMap((id) => (commands[id][field] ? chordOf(commands[id][field], onMac) : []))
    for (const together of [[...chords('keys'), ...chords('onDesktop')], chords('inTerminal')])
      expect(new Set(together.map((chord) => JSON.stringify(chord))).size).toBe(together.length)
    const everywhere = [...chords('keys'), ...chords('inTerminal')]
    expect(everywhere.filter(({ ctrl, alt, key }) => reserved.includes(key) || (ctrl && alt))).toEqual([])
  }
  expect(commandsFor(press('Ctrl', 'n'), linux, false)).toEqual([])
  expect(commandsFor(press('Meta', 'n'), mac, false)).toEqual(['thread/new'])
})

test('keys are shown as each system prints them', () => {
  expect(capsOf('Mod+Shift+F', true)).toEqual(['⇧', '⌘', 'F'])
  expect(capsOf('Term+ArrowLeft', false)).toEqual(['Ctrl', 'Shift', '←'])
})
