package io.github.redislock.annotation;

import java.lang.annotation.Documented;
import java.lang.annotation.ElementType;
import java.lang.annotation.Retention;
import java.lang.annotation.RetentionPolicy;
import java.lang.annotation.Target;
import org.springframework.aot.hint.annotation.Reflective;

/**
 * Runs a bean's method under a lock, as {@link io.github.redislock.Lockable#call} does. On a type it applies to each
 * public method that the type declares. As with any Spring proxy, a call through {@code this} is not intercepted, so one from a method with no lock stops start-up.
 *
 * <p>A method that returns {@code CompletionStage}, {@code Mono} or {@code Flux} is called once the lock is won, and
 * holds it until its result has ended. So does a Kotlin function that suspends or returns a
 * {@code Flow}.
 *
 * <p>Durations take Boot's spellings, such as {@code 500ms} or {@code PT1M}. All text takes property placeholders.
 */
@Documented
@Reflective
@Retention(RetentionPolicy.RUNTIME)
@Target({ElementType.METHOD, ElementType.TYPE})
public @interface RedisLocked {

    /** Who may hold the key together. */
    enum Kind {
        MUTEX,
        SHARED,
        SEMAPHORE
    }

    /**
     * The keys, as SpEL templates over the parameters and the beans, such as {@code order:#{#id}}. A part that is a collection or an
     * array gives a key for each element. The default is the names of the class and the method.
     */
    String[] value() default {};

    /** The name of the {@code RedisLock} bean. It is needed only if there are several, and none is primary. */
    String lock() default "";

    /** Only a mutex can have several keys. */
    Kind kind() default Kind.MUTEX;

    /** The size of a semaphore. */
    String permits() default "";

    /** How long to wait. The default is {@code lock.max-wait}, or no wait with {@link #skipIfBusy}. */
    String maxWait() default "";

    /** The lease, which is renewed while the method runs. The default is {@code lock.lease}. */
    String lease() default "";

    /** Keeps the lock this long after it was taken, even if the method returns sooner. No thread waits for that. */
    String minHold() default "";

    /** Makes a call that throws, or whose result fails, give up its {@link #minHold}. It can then be tried again at once. */
    boolean releaseOnFailure() default false;

    /** How long the method may hold the lock before it loses it. The default is {@code lock.max-hold}. */
    String maxHold() default "";

    /** A SpEL expression, such as {@code #amount > 0}. Where it is false, the method runs with no lock. */
    String condition() default "";

    /**
     * Makes the method return without running, where it would throw {@code LockBusyException}. Its result must be void,
     * or an {@code Optional}, {@code Mono}, {@code Flux} or {@code Flow}, which is then empty.
     */
    boolean skipIfBusy() default false;

    /**
     * The method of this bean to call instead, when the lock is busy. It has the same result and the same parameters,
     * which a {@code LockBusyException} may follow.
     */
    String fallback() default "";

    /**
     * Gives a void {@code @Scheduled} method one run for each cron tick, or for each period of its fixed rate or delay,
     * across all instances. Its key, which must be given, names its {@link io.github.redislock.Job}. A tick that comes during a run is skipped.
     */
    boolean oncePerTick() default false;

    /** False does what {@link io.github.redislock.Lockable#withoutFreshReads} does. */
    boolean freshReads() default true;
}
