import { app, type BrowserWindow, dialog, powerSaveBlocker } from 'electron'
import type { Engine } from '../api/engine.ts'
import { QUIT_SIGNALS } from '../cli/signals.ts'
import { countRunningTurns } from './running-turns.ts'

/** While turns run, the machine stays awake, and closing the window or quitting asks first. */
export function guardTurns(window: BrowserWindow, engine: Engine): void {
  let running = 0
  let blocker: number | null = null
  void countRunningTurns(engine, (count) => {
    running = count
    if (count > 0) blocker ??= powerSaveBlocker.start('prevent-app-suspension')
    else if (blocker !== null) {
      powerSaveBlocker.stop(blocker)
      blocker = null
    }
  })

  let decided = false
  let asking = false
  function quit(): void {
    decided = true
    app.quit()
  }

  async function ask(): Promise<void> {
    asking = true
    window.show()
    const { response } = await dialog.showMessageBox(window, {
      type: 'warning',
      message: running === 1 ? 'A turn is still running.' : `${running} turns are still running.`,
      detail: 'Quitting interrupts the work and ends its commands. What was done is kept, and you can continue later.',
      buttons: ['Keep working', 'Quit'],
      defaultId: 0,
      cancelId: 0,
    })
    asking = false
    if (response === 1) quit()
  }

  // Quitting closes the window first, so this covers both.
  window.on('close', (event) => {
    if (running === 0 || decided) return
    event.preventDefault()
    if (!asking) void ask()
  })
  // Whoever sends a signal is not at the window to answer.
  for (const signal of QUIT_SIGNALS) process.on(signal, quit)
}
