import { create } from 'zustand'
import { persist } from 'zustand/middleware'
import type { Theme } from '../../shared/desktop.ts'

const useChoice = create(persist((): { theme: Theme } => ({ theme: 'system' }), { name: 'theme' }))

/** What the user chose. */
export const useTheme = () => useChoice(({ theme }) => theme)
export const setTheme = (theme: Theme) => useChoice.setState({ theme })

const systemIsLight = matchMedia('(prefers-color-scheme: light)')

function resolved(): 'light' | 'dark' {
  const { theme } = useChoice.getState()
  if (theme !== 'system') return theme
  return systemIsLight.matches ? 'light' : 'dark'
}

/** What is on screen. The tokens have changed by the time that a subscriber hears of it. */
export const useScheme = create(resolved)

function apply(): void {
  document.documentElement.dataset['theme'] = resolved()
  useScheme.setState(resolved(), true)
}

apply()
useChoice.subscribe(apply)
systemIsLight.addEventListener('change', apply)
