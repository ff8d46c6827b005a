package io.github.redislock.benchmark;

import static io.github.redislock.testkit.Threads.inParallel;
import static java.util.concurrent.TimeUnit.SECONDS;

import com.sun.management.OperatingSystemMXBean;
import io.github.redislock.LockHandle;
import io.github.redislock.RedisLock;
import io.github.redislock.strategy.TokenRedisLock;
import io.github.redislock.testkit.ChildJvm;
import java.lang.management.ManagementFactory;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.stream.IntStream;

/** Holds many locks for a minute, then cycles a million names, and reports what that costs this JVM. */
final class Scale {

    private static final List<String> LINES = new ArrayList<>();

    private Scale() {}

    public static void main(String[] arguments) throws Exception {
        ChildJvm.exitWithParent();
        try (Site site = new Site(Site.Deployment.SINGLE);
                RedisLock lock = new TokenRedisLock(site.lettuce(), Site.SETTINGS)) {
            cycle(lock, 0, 100_000);
            print(
                    "| Locks held for 60 s | Lost | Heap each, bytes | JVM threads | JVM CPU, s |%n|---:|---:|---:|---:|---:|");
            hold(lock, 10_000);
            hold(lock, 100_000);
            long before = heap();
            cycle(lock, 100_000, 1_100_000);
            print("%nHeap before and after cycling a million names: %,d and %,d KB.", before / 1024, heap() / 1024);
        }
        Files.write(Path.of(arguments[0], "scale.md"), LINES);
    }

    private static void hold(RedisLock lock, int count) throws InterruptedException {
        long before = heap();
        List<LockHandle> handles = new ArrayList<>(count);
        for (int first = 0; first < count; first += 1000) {
            IntStream.range(first, first + 1000)
                    .mapToObj(name -> lock.mutex("held:" + name).acquireAsync(Locker.WAIT))
                    .toList()
                    .forEach(wait -> handles.add(wait.join()));
        }
        long cpu = cpuNanos();
        SECONDS.sleep(60);
        double cpuSeconds = (cpuNanos() - cpu) / 1e9;
        long lost = handles.stream().filter(handle -> !handle.isHeld()).count();
        print(
                "| %,d | %d | %d | %d | %.1f |",
                count,
                lost,
                (heap() - before) / count,
                ManagementFactory.getThreadMXBean().getThreadCount(),
                cpuSeconds);
        inParallel(
                50,
                thread -> handles.subList(count / 50 * thread, count / 50 * (thread + 1))
                        .forEach(LockHandle::close));
    }

    private static void cycle(RedisLock lock, int from, int to) {
        AtomicInteger next = new AtomicInteger(from);
        inParallel(64, thread -> {
            for (int name = next.getAndIncrement(); name < to; name = next.getAndIncrement()) {
                lock.mutex("name:" + name).run(Locker.WAIT, lease -> {});
            }
        });
    }

    private static long heap() {
        ManagementFactory.getMemoryMXBean().gc();
        return ManagementFactory.getMemoryMXBean().getHeapMemoryUsage().getUsed();
    }

    private static long cpuNanos() {
        return ManagementFactory.getPlatformMXBean(OperatingSystemMXBean.class).getProcessCpuTime();
    }

    @SuppressWarnings("AnnotateFormatMethod")
    private static void print(String format, Object... values) {
        LINES.add(String.format(Locale.ROOT, format, values));
        System.out.println(LINES.get(LINES.size() - 1));
    }
}
