#pragma once

// Pays a bonus into an account and doubles it, on the GPU. Returns the new balance, or -1 if there is no GPU.
int settle(int balance);
