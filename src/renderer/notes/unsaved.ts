import { create } from 'zustand'

/** The text of each open editor, which outlasts a change of tab or thread. */
export const useUnsaved = create((): Partial<Record<string, string>> => ({}))

export const setUnsaved = (name: string, text: string | undefined) => useUnsaved.setState({ [name]: text })
