package io.github.redislock.orders;

import io.github.redislock.RedisLock;
import lombok.RequiredArgsConstructor;
import org.springframework.web.bind.annotation.DeleteMapping;
import org.springframework.web.bind.annotation.PathVariable;
import org.springframework.web.bind.annotation.PutMapping;
import org.springframework.web.bind.annotation.RestController;

/** Lets one user at a time edit an item, over many requests to any instances. */
@RestController
@RequiredArgsConstructor
class Edits {

    private final RedisLock lock;

    /** The page repeats this while it is open. Returns who is editing, or nothing if they have just stopped. */
    @PutMapping("/items/{id}/editors/{user}")
    String edit(@PathVariable long id, @PathVariable String user) {
        String key = "edit:" + id;
        boolean mine = lock.extendLock(key, user, 60_000) || lock.tryLock(key, user, 60_000);
        return mine ? user : lock.holderOf(key).orElse("");
    }

    @DeleteMapping("/items/{id}/editors/{user}")
    void stop(@PathVariable long id, @PathVariable String user) {
        lock.releaseLock("edit:" + id, user);
    }
}
