export const near = "by its syntax";
