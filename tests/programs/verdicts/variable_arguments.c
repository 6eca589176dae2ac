// flags: --function total
// refused: variable arguments
int total(int count, ...) { return count; }
