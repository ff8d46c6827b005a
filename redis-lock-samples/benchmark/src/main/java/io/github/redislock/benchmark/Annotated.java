package io.github.redislock.benchmark;

import io.github.redislock.RedisLock;
import io.github.redislock.annotation.CurrentLease;
import io.github.redislock.annotation.RedisLocked;
import io.github.redislock.annotation.RedisLockedConfiguration;
import org.springframework.context.annotation.AnnotationConfigApplicationContext;
import reactor.core.publisher.Mono;

/** A bean with annotated methods. */
class Annotated {

    static Annotated on(Site site, RedisLock lock) {
        AnnotationConfigApplicationContext context = site.own(new AnnotationConfigApplicationContext());
        context.register(RedisLockedConfiguration.class, Annotated.class);
        context.getBeanFactory().registerSingleton("lock", lock);
        context.refresh();
        return context.getBean(Annotated.class);
    }

    @RedisLocked("order:#{#id}")
    public void plain(String id, Runnable work) {
        work.run();
    }

    @RedisLocked("order:#{#id}")
    public void withLease(String id, Runnable work) {
        CurrentLease.get().ensureHeld();
        work.run();
    }

    @RedisLocked("order:#{#id}")
    public Mono<Void> mono(String id, Runnable work) {
        return Mono.fromRunnable(work);
    }
}
