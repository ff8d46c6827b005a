package io.github.redislock.sample;

import static io.github.redislock.testkit.Threads.inParallel;
import static io.github.redislock.testkit.Threads.inThread;
import static java.util.concurrent.TimeUnit.NANOSECONDS;

import java.util.List;
import java.util.UUID;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.Consumer;

/** Sends a crowd at three shops under each guard, then kills a holder. It fails if a locked sale is not exact. */
public final class FlashSaleDemo {

    private static final int ITEMS = 100;
    private static final int BUYERS = 30;
    private static final int TRIES_EACH = 12;

    private FlashSaleDemo() {}

    public static void main(String[] arguments) {
        List<String> redis = SampleRedis.arguments();
        System.out.printf("Three instances, %d items, %d concurrent buyers%n%n", ITEMS, BUYERS);
        System.out.printf("%-14s %6s %6s %9s%n", "guard", "stock", "sold", "oversold");
        withThreeShops("timestamp", redis, shops -> {
            sell(shops, "synchronized", "/buy-synchronized");
            requireExact(sell(shops, "timestamp", "/buy"));
        });
        withThreeShops("token", redis, shops -> {
            requireExact(sell(shops, "token", "/buy"));
            killAHolder(shops.get(0), shops.get(1));
        });
    }

    private static void withThreeShops(String strategy, List<String> redis, Consumer<List<Instance>> scene) {
        try (Instance a = new Instance(strategy, redis);
                Instance b = new Instance(strategy, redis);
                Instance c = new Instance(strategy, redis)) {
            List<Instance> shops = List.of(a, b, c);
            shops.forEach(Instance::awaitStart);
            scene.accept(shops);
        }
    }

    private static int sell(List<Instance> shops, String guard, String buy) {
        String sale = "/sales/" + UUID.randomUUID();
        shops.get(0).call("PUT", sale + "?items=" + ITEMS);
        shops.forEach(shop -> shop.call("GET", sale));
        AtomicInteger sold = new AtomicInteger();
        inParallel(BUYERS, buyer -> {
            for (int i = 0; i < TRIES_EACH; i++) {
                sold.addAndGet(shops.get(buyer % 3).call("POST", sale + buy).contains("true") ? 1 : 0);
            }
        });
        System.out.printf("%-14s %6d %6d %9d%n", guard, ITEMS, sold.get(), Math.max(0, sold.get() - ITEMS));
        return sold.get();
    }

    private static void requireExact(int sold) {
        if (sold != ITEMS) {
            throw new IllegalStateException("A locked sale of " + ITEMS + " items sold " + sold);
        }
    }

    private static void killAHolder(Instance holder, Instance survivor) {
        String id = UUID.randomUUID().toString();
        String sale = "/sales/" + id;
        survivor.call("PUT", sale + "?items=1");
        CompletableFuture<String> audit = inThread(() -> holder.call("POST", sale + "/audit?seconds=60"));
        String locks;
        do {
            locks = survivor.call("GET", "/actuator/redislocks");
        } while (!locks.contains(id) && !audit.isDone());
        if (audit.isDone()) {
            throw new IllegalStateException("The audit was never seen to hold the lock: " + audit.join());
        }
        System.out.printf("%nGET /actuator/redislocks%n%s%n", locks);

        holder.close();
        long killedAt = System.nanoTime();
        survivor.call("POST", sale + "/buy");
        System.out.printf(
                "%nKilled that holder. Another instance took over after %d ms.%n",
                NANOSECONDS.toMillis(System.nanoTime() - killedAt));
    }
}
