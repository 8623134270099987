export function blockDoublePresses(): void;
