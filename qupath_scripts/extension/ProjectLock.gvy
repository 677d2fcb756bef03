package gastropath

import java.nio.channels.FileChannel
import java.nio.file.StandardOpenOption

/** A locked file that tells `gastropath project --write` that the project is open. See qupath/open_lock.py. */
class ProjectLock {
    private File file
    private FileChannel channel

    /** A project that cannot be written to needs no lock. */
    void follow(project) {
        channel?.close()
        file?.delete()
        if (!project?.path)
            return
        file = project.path.resolveSibling(".gastropath-open-${UUID.randomUUID()}").toFile()
        try {
            channel = FileChannel.open(file.toPath(), StandardOpenOption.CREATE_NEW, StandardOpenOption.WRITE)
            file.deleteOnExit()
            channel.lock()
        } catch (IOException ignored) {
            file.delete()
        }
    }
}
