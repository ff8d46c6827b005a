package io.github.redislock.sample;

/** Runs one shop on port 8080, to try by hand. */
public final class OneInstance {

    private OneInstance() {}

    public static void main(String[] arguments) throws InterruptedException {
        ShopApplication.main(SampleRedis.arguments().toArray(String[]::new));
        Thread.currentThread().join();
    }
}
