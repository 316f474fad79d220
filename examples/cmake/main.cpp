#include <cstdio>

#include "accounts.h"

int main() {
  int balance = settle(1);
  std::printf("balance %d, expected 202\n", balance);
  return balance != 202;
}
