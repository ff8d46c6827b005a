package io.github.redislock.testkit;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.security.KeyStore;
import java.util.ArrayList;
import java.util.Base64;
import java.util.List;
import javax.net.ssl.TrustManagerFactory;

/** A self-signed certificate for loopback, made afresh so that no key is kept in the repository. */
public record Certificate(Path certificateFile, Path keyFile) {

    static final Path DIRECTORY = Io.get(() -> Files.createTempDirectory("redis-lock-tls-"));

    static {
        Runtime.getRuntime().addShutdownHook(new Thread(() -> Io.deleteTree(DIRECTORY)));
    }

    public static Certificate create() {
        return create("ip:" + RedisServer.HOST);
    }

    /** Takes the one name that it is valid for, such as {@code dns:localhost}. */
    public static Certificate create(String subject) {
        return Io.get(() -> {
            Path folder = Files.createTempDirectory(DIRECTORY, "");
            Path store = folder.resolve("store.p12");
            String options =
                    "-genkeypair -alias redis -keyalg EC -dname CN=localhost -storepass secret -ext san=" + subject;
            List<String> command = new ArrayList<>(List.of(options.split(" ")));
            command.add(
                    0,
                    Path.of(System.getProperty("java.home"), "bin", "keytool").toString());
            command.addAll(List.of("-keystore", store.toString()));
            new ProcessBuilder(command).start().waitFor();
            char[] password = "secret".toCharArray();
            KeyStore keys = KeyStore.getInstance(store.toFile(), password);
            return new Certificate(
                    pem(folder, "CERTIFICATE", keys.getCertificate("redis").getEncoded()),
                    pem(folder, "PRIVATE KEY", keys.getKey("redis", password).getEncoded()));
        });
    }

    /** The settings that make a server speak TLS on this port, beside its plain one. */
    public String[] serverSettings(int port) {
        return new String[] {
            "tls-port " + port,
            "tls-cert-file '" + certificateFile + "'",
            "tls-key-file '" + keyFile + "'",
            "tls-auth-clients no"
        };
    }

    public TrustManagerFactory trust() {
        return Io.get(() -> {
            KeyStore trusted = KeyStore.getInstance(
                    certificateFile.resolveSibling("store.p12").toFile(), "secret".toCharArray());
            javax.net.ssl.TrustManagerFactory factory = javax.net.ssl.TrustManagerFactory.getInstance("PKIX");
            factory.init(trusted);
            return factory;
        });
    }

    private static Path pem(Path folder, String type, byte[] der) throws IOException {
        String text = "-----BEGIN %s-----%n%s%n-----END %s-----%n"
                .formatted(type, Base64.getMimeEncoder().encodeToString(der), type);
        return Files.writeString(folder.resolve(type.replace(' ', '-') + ".pem"), text);
    }
}
