export const webMethods = {}
