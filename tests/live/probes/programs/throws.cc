#include <cstdio>
#include <stdexcept>

namespace shop {

struct Till {
    int total = 0;
    __attribute__((noipa)) int add(int price);
    __attribute__((noipa)) int add(const char *);
};

int Till::add(int price)
{
    if (price % 2)
        throw std::invalid_argument("odd");
    return total += price;
}

int Till::add(const char *)
{
    return total;
}

__attribute__((noipa)) int guarded(Till &till, int price)
{
    try {
        return till.add(price) + 100;
    } catch (const std::exception &) {
        return -1;
    }
}

template <typename T> __attribute__((noipa)) T twice(T value)
{
    return value + value;
}

} // namespace shop

int main()
{
    shop::Till till;
    long sum = shop::twice(1) + shop::twice(2L);

    for (int price = 0; price < 10; price++)
        sum += shop::guarded(till, price);
    std::printf("%ld\n", sum + till.add("free"));
}
