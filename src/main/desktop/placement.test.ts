import { expect, test } from 'vitest'
import { scratch } from '../../../test/scratch.ts'
import { onScreen, readPlacement, savePlacement } from './placement.ts'

const laptop = { x: 0, y: 25, width: 1280, height: 775 }
const monitor = { x: -2560, y: 0, width: 2560, height: 1440 }
const onMonitor = { x: -2000, y: 100, width: 1000, height: 700 }

test('the window opens where it was, and never off the screens that are there now', () => {
  expect(onScreen(onMonitor, laptop, [laptop, monitor])).toEqual(onMonitor)
  expect(onScreen(onMonitor, laptop, [laptop])).toEqual({ x: 140, y: 63, width: 1000, height: 700 })
  expect(onScreen({ ...onMonitor, x: 1270, y: -600 }, laptop, [laptop])).toEqual({ ...onMonitor, x: 280, y: 25 })
  expect(onScreen({ x: 0, y: 0, width: 2500, height: 1400 }, laptop, [laptop])).toEqual(laptop)
  expect(onScreen(null, laptop, [laptop, monitor])).toEqual(laptop)
})

test('the placement is remembered, and a damaged file only forgets it', () => {
  const files = scratch()
  const placement = { bounds: onMonitor, maximized: true, theme: 'dark' }
  savePlacement(files.at('~/window.json'), placement)
  expect(readPlacement(files.at('~/window.json'))).toEqual(placement)
  files.write('~/window.json', '{"bounds": {"x": "left"')
  expect(readPlacement(files.at('~/window.json'))).toEqual({ bounds: null, maximized: false, theme: 'system' })
})
