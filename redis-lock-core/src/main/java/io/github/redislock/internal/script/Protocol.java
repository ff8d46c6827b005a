package io.github.redislock.internal.script;

import io.github.redislock.internal.transport.KeyNames.UpTo;

/** The script functions that take, extend and give back one form of lock. */
public record Protocol(Step take, Step extend, Step release) {

    public static final Protocol TOKEN = new Protocol(
            new Step("token_take", UpTo.FENCE),
            new Step("token_extend", UpTo.LOCK),
            new Step("token_release", UpTo.QUEUE));
    public static final Protocol TIMESTAMP = new Protocol(
            new Step("timestamp_take", UpTo.FENCE), new Step("timestamp_extend", UpTo.RECORD), Step.RELEASE);
    static final Protocol SHARES = new Protocol(
            new Step("share_take", UpTo.SHARES),
            new Step("share_extend", UpTo.SHARES),
            new Step("share_release", UpTo.SHARES));

    /** Extends a lock whose owner the caller named, which always has a side record. */
    Step extendNamed() {
        return new Step(extend.function(), UpTo.RECORD);
    }

    /** A script function and the keys that it touches. */
    record Step(String function, UpTo keys) {
        static final Step RELEASE = new Step("release", UpTo.RECORD);
        static final Step RELEASE_NAMED = new Step("release_named", UpTo.RECORD);
        static final Step LEAVE = new Step("leave", UpTo.QUEUE);
        static final Step WAKE = new Step("wake", UpTo.QUEUE);
        static final Step DESCRIBE = new Step("describe", UpTo.SHARES);
        static final Step FORCE_RELEASE = new Step("force_release", UpTo.SHARES);
    }
}
