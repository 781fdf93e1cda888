import { readFileSync } from 'node:fs'
import writeAtomically from 'write-file-atomic'
import * as z from 'zod'
import { Theme } from '../../shared/desktop.ts'
import { attempt } from '../system/attempt.ts'

export const SMALLEST = { width: 900, height: 560 }
const USUAL = { width: 1440, height: 880 }

const Bounds = z.object({ x: z.number(), y: z.number(), width: z.number(), height: z.number() })
type Bounds = z.infer<typeof Bounds>

/** The theme is here as well as in the page, because the frame is drawn before there is a page. */
const Placement = z.object({ bounds: Bounds.nullable(), maximized: z.boolean(), theme: Theme })
type Placement = z.infer<typeof Placement>

export function readPlacement(file: string): Placement {
  const saved = attempt(() => Placement.parse(JSON.parse(readFileSync(file, 'utf8'))))
  return saved ?? { bounds: null, maximized: false, theme: 'system' }
}

export function savePlacement(file: string, placement: Placement): void {
  try {
    writeAtomically.sync(file, JSON.stringify(placement), { fsync: false })
  } catch (error) {
    // A full disk must not keep the window from closing.
    console.error(error)
  }
}

function overlap(a: Bounds, b: Bounds): number {
  const across = Math.min(a.x + a.width, b.x + b.width) - Math.max(a.x, b.x)
  const down = Math.min(a.y + a.height, b.y + b.height) - Math.max(a.y, b.y)
  return Math.max(0, across) * Math.max(0, down)
}

const clamp = (value: number, least: number, most: number) => Math.round(Math.max(least, Math.min(value, most)))

/** Wholly on the screen that held most of it, or centred on the primary one when that screen is gone. */
export function onScreen(saved: Bounds | null, primary: Bounds, screens: Bounds[]): Bounds {
  const former =
    saved &&
    screens.filter((area) => overlap(area, saved) > 0).toSorted((a, b) => overlap(b, saved) - overlap(a, saved))[0]
  const area = former ?? primary
  const width = clamp((saved ?? USUAL).width, SMALLEST.width, area.width)
  const height = clamp((saved ?? USUAL).height, SMALLEST.height, area.height)
  const { x, y } = former ? saved : { x: area.x + (area.width - width) / 2, y: area.y + (area.height - height) / 2 }
  return {
    x: clamp(x, area.x, area.x + area.width - width),
    y: clamp(y, area.y, area.y + area.height - height),
    width,
    height,
  }
}
