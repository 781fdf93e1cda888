/** A ref for a control that appears only on the user's click, and so may take the keyboard. */
export const takeFocus = (control: HTMLElement | null) => control?.focus()
