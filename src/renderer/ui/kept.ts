import { create } from 'zustand'

/** Writes to the page's storage. Null removes the key. */
export function keep(key: string, value: string | null): void {
  try {
    if (value === null) localStorage.removeItem(key)
    else localStorage.setItem(key, value)
  } catch {
    // Past the browser's quota, the value lasts as long as the page.
  }
}

const useTexts = create<Partial<Record<string, string | null>>>(() => ({}))

/** Something that the user has typed and not yet used. It outlasts its dialog, a reload and quitting. */
export const useKept = (key: string) =>
  useTexts((texts) => (Object.hasOwn(texts, key) ? (texts[key] ?? null) : localStorage.getItem(key)))

export function setKept(key: string, text: string | null): void {
  keep(key, text)
  useTexts.setState({ [key]: text })
}
