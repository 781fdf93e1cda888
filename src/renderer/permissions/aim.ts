/** A control that grants something stays off this long after it appears: an earlier click was aimed at something else. */
export const AIM_MS = 600
