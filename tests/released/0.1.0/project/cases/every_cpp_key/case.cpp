int main() { return removed_function(); }
