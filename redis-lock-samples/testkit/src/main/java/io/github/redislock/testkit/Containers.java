package io.github.redislock.testkit;

import java.nio.file.Path;
import java.util.List;
import org.testcontainers.containers.BindMode;
import org.testcontainers.containers.GenericContainer;

/** Runs a server from an image, on the host's network so that ports mean what they do for a process. Linux only. */
final class Containers {

    private Containers() {}

    static RedisServer.Running start(String image, Path directory, List<String> arguments) {
        GenericContainer<?> container = new GenericContainer<>(image);
        container.addFileSystemBind(directory.toString(), directory.toString(), BindMode.READ_WRITE);
        String certificates = Certificate.DIRECTORY.toString();
        container.addFileSystemBind(certificates, certificates, BindMode.READ_ONLY);
        container
                .withNetworkMode("host")
                .withCreateContainerCmdModifier(create -> create.withEntrypoint("redis-server"))
                .withCommand(arguments.toArray(String[]::new))
                .start();
        return new RedisServer.Running(
                container::stop,
                signal -> container
                        .getDockerClient()
                        .killContainerCmd(container.getContainerId())
                        .withSignal(signal)
                        .exec());
    }
}
