const near = "by its syntax";
export { near, near as "a string" };
