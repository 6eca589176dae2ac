int share(int people) { return 100 / (people - 107); }
