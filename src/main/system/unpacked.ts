/**
 * An installer keeps the app in one archive, which only Electron can read. Programs and workers lie in a folder
 * beside it (see build/installers.js), and this is such a file's real path. Elsewhere the path stays as it is.
 */
export const unpacked = (file: string): string => file.replace(/(?<=[\\/]app\.asar)(?=[\\/])/, '.unpacked')
