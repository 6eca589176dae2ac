// A symbolic number does not fork on its digits on the way through cout, which keeps its order with stdout.
//
// paths: 2
#include <anabranch.h>
#include <cstdio>
#include <iomanip>
#include <iostream>

int main() {
  int whole = anabranch_range(-30000, -100, "whole");
  unsigned bits = anabranch_unsigned("bits");
  double real = anabranch_double("real");
  anabranch_assume((real > 1.5) & (real < 1000));
  if (bits > 1000)
    std::cout << std::showpos << std::showbase << std::uppercase;
  std::cout << whole << ' ' << std::setw(9) << short(whole) << std::left << std::setw(12) << bits << '|';
  std::printf("between");
  std::cout << std::hex << whole << ' ' << short(whole) << ' ' << long(whole) << std::oct << ' ' << bits << std::endl;
  std::cout << std::noshowbase << std::right << std::setfill('0') << std::setw(14) << bits << std::setfill(' ') << '\n';
  std::cout << real << ' ' << std::fixed << std::setprecision(2) << std::setw(10) << real << '\n';
  std::cerr << whole;
}
