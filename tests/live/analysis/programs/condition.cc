// The worker waits on a condition variable for a result that once takes long to compute.
#include <chrono>
#include <condition_variable>
#include <mutex>
#include <sys/prctl.h>
#include <thread>

static std::mutex mutex;
static std::condition_variable changed;
static int asked, answered;
constexpr int rounds = 20;

namespace model {
__attribute__((noinline)) void solve(int milliseconds)
{
    const auto end = std::chrono::steady_clock::now() + std::chrono::milliseconds(milliseconds);
    while (std::chrono::steady_clock::now() < end)
        for (volatile int i = 0; i < 100000; i++)
            continue;
}
}

static void solver()
{
    prctl(PR_SET_NAME, "solver");
    for (int round = 1; round <= rounds; round++) {
        std::unique_lock<std::mutex> lock(mutex);
        changed.wait(lock, [=] { return asked == round; });
        lock.unlock();
        model::solve(round == 12 ? 300 : 1);
        lock.lock();
        answered = round;
        lock.unlock();
        changed.notify_all();
    }
}

__attribute__((noinline)) void await_result(int round)
{
    std::unique_lock<std::mutex> lock(mutex);
    asked = round;
    changed.notify_all();
    while (answered != round)
        changed.wait(lock);
}

int main()
{
    std::thread helper(solver);
    prctl(PR_SET_NAME, "worker");
    for (int round = 1; round <= rounds; round++) {
        std::this_thread::sleep_for(std::chrono::milliseconds(round == 3 ? 400 : 5));
        await_result(round);
    }
    helper.join();
}
